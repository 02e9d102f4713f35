/* Inserts into one leaf's free slots, as in lib/skiplist/pass/fill.h, for Spin. Slot 0 has key 1,
 * live or erased. A thread reads the leaf's words in any order, so each may be of any age.
 *
 * protocol.sh sets FAULT to plant one. */
#define THREADS 3
#define SLOTS 4
#define KEYS 2

#define UNSEEN_KEY 1     /* a claimed slot that reads as blank is passed over */
#define TAKEN_FOR_DEAD 2 /* a slot that is not yet live counts as erased */

byte keys[SLOTS], live, claims;
byte wanted, added, ended; /* the first two have a bit for each key that must be in, and was added */

proctype insert(byte key)
{
    byte unread = (2 << SLOTS) - 1, seen_live, seen_claims, claimed, same, blank, slot;
    do
    :: d_step { unread >> SLOTS; unread = unread ^ 1 << SLOTS; seen_live = live; seen_claims = claims }
    :: atomic {
        unread % (1 << SLOTS);
        if
        :: unread & 1 -> slot = 0
        :: unread & 2 -> slot = 1
        :: unread & 4 -> slot = 2
        :: unread & 8 -> slot = 3
        fi;
        unread = unread ^ 1 << slot;
        same = same | (keys[slot] == key) << slot;
        blank = blank | (keys[slot] == 0) << slot;
        slot = 0
    }
    :: unread == 0 -> break
    od;
    claimed = (1 << seen_claims) - 1;
    if
    :: (blank & claimed) && FAULT != UNSEEN_KEY -> goto deferred
    :: else
    fi;
    if
    :: same & seen_live -> goto present
    :: else
    fi;
    if
    :: (same & claimed) && seen_live > claimed && FAULT != TAKEN_FOR_DEAD -> goto deferred
    :: else
    fi;
    slot = seen_claims;
    do
    :: d_step { slot < SLOTS && keys[slot] == 0; keys[slot] = key };
        d_step { assert(!(added & 1 << key)); added = added | 1 << key; live = live | 1 << slot; claims++ };
        break
    :: slot < SLOTS && keys[slot] == key -> break
    :: d_step { slot < SLOTS && keys[slot] != 0 && keys[slot] != key; slot++ }
    :: slot >= SLOTS -> goto deferred
    od;
present:
    wanted = wanted | 1 << key;
deferred:
    ended++
}

init
{
    byte key, i;
    atomic {
        keys[0] = 1;
        claims = 1;
        select (live : 0 .. 1);
        added = live << 1;
        for (i : 1 .. THREADS) {
            select (key : 1 .. KEYS);
            run insert(key)
        }
    }
    ended == THREADS;
    assert(wanted == (wanted & added) && live >> claims == 0)
}
