/* The textbook lock-free skip list (Herlihy and Shavit), for host threads and kernels alike: one
 * key a node, a tower of links, and deletion by marking them.
 *
 * 1. A key is in the map while its node is linked at level 0 and its own link there is unmarked.
 *    The swap that links it and the one that marks it are the linearization points.
 * 2. A node is filled in before the swap that links it. That swap, like every other, releases, and
 *    loads of links acquire; without that, a GPU thread can see a link before the node behind it.
 * 3. A tower is marked from the top down, and a marked link never changes. Any writer's search
 *    unlinks the marked nodes that it meets.
 * 4. A node is never used twice, so a thread may stand on a removed node and go on from there. */
#ifndef SL_BENCH_CLASSIC_LIST_H
#define SL_BENCH_CLASSIC_LIST_H

#include "sl-bench/items.h"

/* Twice the number of the next node, plus 1 if the link's own node is being removed. Node 0 is the
 * head, and as a link's target stands for the end. */
typedef uint32_t classic_link;
#define CLASSIC_MAX_NODES (UINT64_C(1) << 31)

/* `levels` links follow each node. */
typedef struct classic_node {
    uint64_t code;
    uint64_t value;  /* atomic */
    uint32_t writer; /* atomic: the earliest of a load's operations on the key; 0 outside loads */
    uint32_t height; /* 0 in a free node */
} classic_node;

typedef struct classic_counters {
    uint64_t taken; /* nodes */
    uint64_t dead;  /* those of them that were removed, or lost the race to be linked */
    uint64_t exported;
} classic_counters;

typedef struct classic_list {
    char *pool;
    uint64_t node_count; /* there is a node for every insert and put, so the pool never runs out */
    uint32_t node_bytes;
    uint32_t levels;
    uint64_t seed;
    classic_counters *counters;
    uint32_t *claimed; /* with CDF placement, a bit for each node but the head; else NULL */
} classic_list;

enum {
    CLASSIC_CLAIM_BITS = 32,
    /* The words of claims that a node is sought in before any free one will do, so that a crowd on
     * one offset costs locality and not time. */
    CLASSIC_NEAR_WORDS = 512
};

/* The neighbours of a key at each level. */
typedef struct classic_window {
    uint32_t before[CLASSIC_MAX_LEVELS], after[CLASSIC_MAX_LEVELS];
} classic_window;

PORTABLE classic_node *classic_at(const classic_list *list, uint32_t node)
{
    return (classic_node *)(list->pool + (uint64_t)node * list->node_bytes);
}

PORTABLE classic_link *classic_link_of(const classic_list *list, uint32_t node, uint32_t level)
{
    return (classic_link *)(classic_at(list, node) + 1) + level;
}

/* `quiet` says that no thread writes, so plain loads will do, which a GPU may cache. */
PORTABLE classic_link classic_follow(const classic_list *list, bool quiet, uint32_t node,
                                     uint32_t level)
{
    const classic_link *link = classic_link_of(list, node, level);
    return quiet ? *link : ATOMIC_LOAD(link, ACQUIRE);
}

PORTABLE bool classic_relink(const classic_list *list, uint32_t node, uint32_t level, uint32_t from,
                             uint32_t to)
{
    classic_link expected = 2 * from;
    return ATOMIC_SWAP_IF(classic_link_of(list, node, level), &expected, 2 * to, ACQ_REL, ACQUIRE);
}

/* Where a reader is: `before` is below its key, and `at` is the first live node that is not. */
typedef struct classic_cursor {
    uint32_t before, at;
    uint64_t visits;
} classic_cursor;

/* The first live node after `node`, or 0. */
PORTABLE uint32_t classic_successor(const classic_list *list, bool quiet, uint32_t node)
{
    classic_link link = classic_follow(list, quiet, node, 0);
    do {
        node = link / 2;
        link = node ? classic_follow(list, quiet, node, 0) : 0;
    } while (link % 2);
    return node;
}

/* The wait-free search: it steps over marked nodes and changes nothing. */
PORTABLE classic_cursor classic_seek(const classic_list *list, bool quiet, uint64_t code)
{
    classic_cursor cursor = {0, 0, 0};
    for (uint32_t level = list->levels; level-- > 0;) {
        cursor.at = classic_follow(list, quiet, cursor.before, level) / 2;
        while (cursor.at) {
            cursor.visits++;
            classic_link link = classic_follow(list, quiet, cursor.at, level);
            if (link % 2 == 0) {
                if (classic_at(list, cursor.at)->code >= code)
                    break;
                cursor.before = cursor.at;
            }
            cursor.at = link / 2;
        }
    }
    return cursor;
}

PORTABLE found_pair classic_pair(const classic_list *list, uint32_t node)
{
    found_pair pair = {node != 0, 0, 0};
    if (node) {
        pair.code = classic_at(list, node)->code;
        pair.value = ATOMIC_LOAD(&classic_at(list, node)->value, RELAXED);
    }
    return pair;
}

/* `node` if it has this key, else 0. */
PORTABLE uint32_t classic_match(const classic_list *list, uint32_t node, uint64_t code)
{
    return node && classic_at(list, node)->code == code ? node : 0;
}

/* One try at a writer's search; false if it lost a race to unlink a node. */
PORTABLE bool classic_try_locate(const classic_list *list, uint64_t code, classic_window *window)
{
    uint32_t before = 0;
    for (uint32_t level = list->levels; level-- > 0;) {
        uint32_t at = classic_follow(list, false, before, level) / 2;
        while (at) {
            classic_link link = classic_follow(list, false, at, level);
            if (link % 2 == 0) {
                if (classic_at(list, at)->code >= code)
                    break;
                before = at;
            } else if (!classic_relink(list, before, level, at, link / 2)) {
                return false;
            }
            at = link / 2;
        }
        window->before[level] = before;
        window->after[level] = at;
    }
    return true;
}

/* Fills the window, and returns the key's node or 0. */
PORTABLE uint32_t classic_locate(const classic_list *list, uint64_t code, classic_window *window)
{
    window->after[0] = 0;
    while (!classic_try_locate(list, code, window))
        continue;
    return classic_match(list, window->after[0], code);
}

/* The first free node from `offset` on. At most half are ever taken. */
PORTABLE uint32_t classic_claim_near(const classic_list *list, uint64_t offset, uint64_t ticket)
{
    uint64_t word_count = (list->node_count - 1) / CLASSIC_CLAIM_BITS;
    uint64_t word = offset / CLASSIC_CLAIM_BITS;
    uint32_t wanted = UINT32_MAX << offset % CLASSIC_CLAIM_BITS;
    for (uint64_t tried = 1;; tried++, wanted = UINT32_MAX) {
        uint32_t free_bits = wanted & ~ATOMIC_LOAD(&list->claimed[word], RELAXED);
        while (free_bits) {
            uint32_t bit = lowest_bit(free_bits);
            uint32_t before = ATOMIC_FETCH(or, &list->claimed[word], 1U << bit, RELAXED);
            if (!(before >> bit & 1))
                return (uint32_t)(1 + word * CLASSIC_CLAIM_BITS + bit);
            free_bits &= ~before;
        }
        if (tried >= CLASSIC_NEAR_WORDS)
            word = multiply_high(scramble(ticket << 32 | tried), word_count);
        else if (++word == word_count)
            word = 0;
    }
}

/* What an insert or a put brings. */
typedef struct classic_write {
    uint64_t code, value;
    uint32_t writer;
    uint64_t offset; /* the key's predicted place in the pool */
} classic_write;

/* The height comes from a hash of the key, so one seed gives the same towers on every run. */
PORTABLE uint32_t classic_new_node(const classic_list *list, const classic_write *write)
{
    uint64_t ticket = loop_take_ticket(&list->counters->taken);
    uint32_t node =
        list->claimed ? classic_claim_near(list, write->offset, ticket) : (uint32_t)ticket + 1;
    uint32_t coins = (uint32_t)scramble(write->code + list->seed) | 1U << (list->levels - 1);
    classic_node fresh = {write->code, write->value, write->writer, 1 + lowest_bit(coins)};
    *classic_at(list, node) = fresh;
    return node;
}

/* Links a node that is in the map at its upper levels, unless it is removed meanwhile. */
PORTABLE void classic_raise(const classic_list *list, uint32_t node, classic_window *window)
{
    for (uint32_t level = 1; level < classic_at(list, node)->height;) {
        classic_link own = classic_follow(list, false, node, level);
        uint32_t after = window->after[level];
        if (own % 2 || (own / 2 != after && !classic_relink(list, node, level, own / 2, after)))
            return;
        if (classic_relink(list, window->before[level], level, after, node))
            level++;
        else if (classic_locate(list, classic_at(list, node)->code, window) != node)
            return;
    }
}

/* Returns 0 if it added the pair, or else the node that has the key. */
PORTABLE uint32_t classic_insert(const classic_list *list, const classic_write *write)
{
    classic_window window;
    for (uint32_t node = 0;;) {
        uint32_t present = classic_locate(list, write->code, &window);
        if (present && node) {
            *classic_link_of(list, node, 0) = 1;
            loop_take_ticket(&list->counters->dead);
        }
        if (present)
            return present;
        node = node ? node : classic_new_node(list, write);
        for (uint32_t level = 0; level < classic_at(list, node)->height; level++)
            *classic_link_of(list, node, level) = 2 * window.after[level];
        if (classic_relink(list, window.before[0], 0, window.after[0], node)) {
            classic_raise(list, node, &window);
            return 0;
        }
    }
}

PORTABLE bool classic_erase(const classic_list *list, uint64_t code)
{
    classic_window window;
    uint32_t node = classic_locate(list, code, &window);
    if (!node)
        return false;
    classic_link last = 0;
    for (uint32_t level = classic_at(list, node)->height; level-- > 0;)
        last = ATOMIC_FETCH(or, classic_link_of(list, node, level), 1U, ACQ_REL);
    if (last % 2)
        return false;
    loop_take_ticket(&list->counters->dead);
    classic_locate(list, code, &window);
    return true;
}

#endif
