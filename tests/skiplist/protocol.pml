/* The protocol of docs/protocol.md on one level of small nodes, for Spin. Each thread runs OPS
 * operations of its choice, and each d_step or atomic is one access to shared memory, or to private nodes.
 *
 * Linearizability: `map` changes only at a write's swap, where the leaves must then hold just what
 * it does, and every other result must fit `map` as it was at the last reading of a status.
 * Progress: there must be no cycle at all, under any schedule, so also where a thread stalls.
 *
 * protocol.sh sets THREADS, OPS, KINDS and POOL, and FAULT to plant one. */
#define SLOTS 2
#define KEYS 3
#define NODES (3 + POOL) /* 0 is none, and 1 and 2 are packed */
#define ELECTED (SLOTS + 1)
#define FORWARD 128
#define ABSENT 0

#define FIND 0
#define ADD 1
#define ERASE 2
#define INSERT 3
#define PUT 4

#define EARLY_BIT 1   /* a slot is published before it is written */
#define BLIND_COPY 2  /* a forward pointer is stored, not swapped */
#define STALE_READ 3  /* a find ignores a forward pointer */
#define LOST_ADD 4    /* an add that tries again keeps its first sum */
#define NO_TAKEOVER 5 /* no one relieves a copier */

#define SLOT(node, slot) ((node) * SLOTS + (slot))
#define LIVE(word, slot) (((word) >> (slot)) & 1)

byte status[NODES], claims[NODES], high[NODES], next[NODES];
byte keys[NODES * SLOTS], values[NODES * SLOTS];
byte used;
byte map[KEYS];
hidden byte i, k, n, count, lower, rank, found;

inline check_leaves()
{
    for (k : 0 .. KEYS - 1) {
        n = 1;
        do
        :: status[n] >= FORWARD -> n = status[n] - FORWARD
        :: status[n] < FORWARD && k > high[n] -> n = next[n]
        :: else -> break
        od;
        found = ABSENT;
        for (i : 0 .. SLOTS - 1) {
            if
            :: LIVE(status[n], i) && keys[SLOT(n, i)] == k ->
                assert(found == ABSENT);
                found = values[SLOT(n, i)]
            :: else
            fi
        }
        assert(found == map[k])
    }
}

/* Ends at the key's leaf, with its status in `seen`, the key's bit in `match` and its value in
 * `old`. The keys and the value are read after the status. */
inline locate()
{
    do
    :: d_step { seen = status[at]; then = map[key] };
        if
        :: seen >= FORWARD && !(FAULT == STALE_READ && kind == FIND) ->
            d_step { other = seen - FORWARD; then = 0 };
            do
            :: atomic { status[other] >= FORWARD -> other = status[other] - FORWARD }
            :: else -> break
            od;
            atomic { if :: other != seen - FORWARD -> status[at] = FORWARD + other :: else fi };
            d_step { if :: from -> next[from] = other :: else fi; at = other; other = 0; seen = 0 }
        :: else ->
            d_step {
                match = 0;
                old = ABSENT;
                for (i : 0 .. SLOTS - 1) {
                    if
                    :: LIVE(seen, i) && keys[SLOT(at, i)] == key ->
                        match = 1 << i;
                        old = values[SLOT(at, i)]
                    :: else
                    fi
                }
                covers = match || key <= high[at];
                assert(!covers || old == then);
                then = 0
            };
            if
            :: covers -> break
            :: d_step { !covers -> from = at; at = next[at]; seen = 0 }
            fi
        fi
    od;
    atomic { covers = false; from = 0 }
}

inline place(new_key, new_value)
{
    n = spare + (rank >= lower);
    keys[SLOT(n, rank - (n - spare) * lower)] = new_key;
    values[SLOT(n, rank - (n - spare) * lower)] = new_value;
    if :: rank == lower -> high[spare] = new_key - 1 :: else fi;
    rank++
}

/* Writes the live pairs but the key's, and the new one, to one or two private nodes. */
inline copy()
{
    count = LIVE(seen - match, 0) + LIVE(seen - match, 1) + 1;
    lower = (count > SLOTS -> (count + 1) / 2 : count);
    status[spare] = (1 << lower) - 1;
    claims[spare] = lower;
    high[spare] = high[at];
    next[spare] = next[at];
    if
    :: count > SLOTS ->
        status[spare + 1] = (1 << (count - lower)) - 1;
        claims[spare + 1] = count - lower;
        high[spare + 1] = high[at];
        next[spare + 1] = next[spare];
        next[spare] = spare + 1
    :: else
    fi;
    rank = 0;
    for (k : 0 .. KEYS - 1) {
        if :: k == key -> place(key, value) :: else fi;
        for (i : 0 .. SLOTS - 1) {
            if
            :: LIVE(seen - match, i) && keys[SLOT(at, i)] == k -> place(k, values[SLOT(at, i)])
            :: else
            fi
        }
    }
    skip
}

inline swap_status(new_status, new_value, blind)
{
    d_step {
        if
        :: status[at] == seen || blind ->
            assert(map[key] == old);
            status[at] = new_status;
            map[key] = (kind == ADD -> map[key] + 1 : new_value);
            done = true;
            check_leaves()
        :: else
        fi;
        seen = 0; match = 0; old = 0
    }
}

#define WANTED (1 + (seen - match == (1 << SLOTS) - 1))

inline write()
{
    d_step {
        if
        :: kind == ADD && !(FAULT == LOST_ADD && turn) -> value = old + 1
        :: kind != ADD -> value = 10 * _pid
        :: else
        fi
    };
    if
    :: at != turn ->
        d_step {
            turn = at;
            claim = claims[at] + 1;
            claims[at] = (claim <= ELECTED -> claim : claims[at]);
            polled = 0
        }
    :: at == turn && claim > ELECTED ->
        /* One poll without a change stands for the ten. */
        d_step {
            if
            :: FAULT != NO_TAKEOVER && (used > POOL || polled == claims[at]) ->
                claims[at]++;
                claim = ELECTED;
                polled = 0
            :: else -> polled = claims[at]
            fi
        }
    :: else
    fi;
    if
    :: claim <= SLOTS ->
        if :: FAULT == EARLY_BIT -> status[at] = status[at] | (1 << (claim - 1)) :: else fi;
        d_step { keys[SLOT(at, claim - 1)] = key; values[SLOT(at, claim - 1)] = value };
        swap_status(seen ^ (1 << (claim - 1)) ^ match, value, false)
    :: claim == ELECTED ->
        d_step {
            if
            :: spares < WANTED ->
                spare = 3 + used;
                spares = WANTED;
                used = used + WANTED;
                done = used > POOL /* and the write changes nothing */
            :: else
            fi
        };
        if
        :: !done ->
            d_step { copy() };
            swap_status(FORWARD + spare, value, FAULT == BLIND_COPY)
        :: else
        fi
    :: else
    fi
}

proctype thread(byte choice)
{
    byte left = OPS, kind, key, value, at, from, other, seen, then, match, old;
    byte turn, claim, polled, spare, spares;
    bool covers, done;
    do
    :: left == 0 -> break
    :: else ->
        d_step { kind = choice / KEYS; key = choice % KEYS; choice = 0; at = 1 };
        do
        :: done -> break
        :: else ->
            locate();
            if
            :: kind == FIND || (kind == INSERT && match) || (kind == ERASE && !match) -> done = true
            :: kind == ERASE && match -> swap_status(seen ^ match, ABSENT, false)
            :: else -> write()
            fi
        od;
        atomic {
            left--;
            kind = 0; key = 0; value = 0; at = 0; seen = 0; match = 0; old = 0;
            turn = 0; claim = 0; polled = 0; spare = 0; spares = 0; done = false;
            if :: left > 0 -> select(choice : 0 .. KINDS * KEYS - 1) :: else fi
        }
    od
}

/* The first leaf has the key 0 and a free slot. The second is full, and has the last key. In one
 * start the first leaf is the last too, so that it can split. */
init {
    byte choice, started;
    atomic {
        status[1] = 1; claims[1] = 1; values[SLOT(1, 0)] = 1; map[0] = 1;
        if
        :: high[1] = KEYS - 1
        :: high[1] = KEYS - 2; next[1] = 2; high[2] = KEYS - 1;
            status[2] = 1; claims[2] = SLOTS; keys[SLOT(2, 0)] = KEYS - 1; values[SLOT(2, 0)] = 2;
            map[KEYS - 1] = 2
        fi;
        for (started : 1 .. THREADS) {
            do /* The threads are alike, so their first choices may ascend. */
            :: choice < KINDS * KEYS - 1 -> choice++
            :: break
            od;
            run thread(choice)
        }
        choice = 0
    }
}
