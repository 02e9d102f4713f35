/* The operations of a crowd, each checked as far as one thread can. Included once for each width.
 */

GPCI_INLINE bool GPCI_W(is_sound)(GPCI_WORD key, GPCI_WORD value)
{
    return key % 4 == 0 || (key % 4 != 1 && value >> 8 == key);
}

/* The counters are live throughout, so no scan or step may pass one. */
GPCI_INLINE bool GPCI_W(walks_soundly)(const crowd *job, GPCI_WORD key, uint64_t dice)
{
    enum { LIMIT = 6 };
    GPCI_WORD keys[LIMIT] = {0};
    GPCI_WORD values[LIMIT] = {0};
    if (dice % 5 == 0)
        return GPCI_W(gpc_skiplist_view_floor)(&job->view, key, keys, values) && keys[0] <= key &&
               keys[0] >= key / 4 * 4 && GPCI_W(is_sound)(keys[0], values[0]);
    if (dice % 5 == 1)
        return GPCI_W(gpc_skiplist_view_ceiling)(&job->view, key, keys, values)
                   ? keys[0] >= key && keys[0] <= (key + 3) / 4 * 4 &&
                         GPCI_W(is_sound)(keys[0], values[0])
                   : (key + 3) / 4 * 4 >= job->keys;
    if (dice % 3 == 0)
        return GPCI_W(gpc_skiplist_view_previous)(&job->view, key, keys, values)
                   ? keys[0] < key && keys[0] >= (key - 1) / 4 * 4 &&
                         GPCI_W(is_sound)(keys[0], values[0])
                   : key == 0;
    uint64_t limit = dice % 3 == 1 ? 1 : LIMIT;
    uint64_t count = limit == 1
                         ? GPCI_W(gpc_skiplist_view_next)(&job->view, key++, keys, values)
                         : GPCI_W(gpc_skiplist_view_scan)(&job->view, key, limit, keys, values);
    for (uint64_t i = 0; i < count; key = keys[i++] + 1)
        if (keys[i] < key || keys[i] > (key + 3) / 4 * 4 || !GPCI_W(is_sound)(keys[i], values[i]))
            return false;
    return count == limit || (key + 3) / 4 * 4 >= job->keys;
}

/* Tries once to add one to a counter, which only ever grows. */
GPCI_INLINE gpc_status GPCI_W(increment)(const crowd *job, GPCI_WORD key, bool *sound)
{
    GPCI_WORD before = 0;
    gpc_swap_result result = GPC_SWAP_ABSENT;
    *sound = GPCI_W(gpc_skiplist_view_find)(&job->view, key, &before);
    GPCI_WORD seen = before;
    gpc_status status =
        GPCI_W(gpc_skiplist_view_compare_swap)(&job->view, key, &seen, before + 1, &result);
    if (status == GPC_OK)
        *sound &=
            result == GPC_SWAP_DONE ? seen == before : result == GPC_SWAP_DIFFERS && seen > before;
    crowd_count(job, CROWD_HEADER + key, result == GPC_SWAP_DONE);
    return status;
}

GPCI_INLINE gpc_status GPCI_W(write_key)(const crowd *job, GPCI_WORD key, uint64_t dice)
{
    GPCI_WORD value = key << 8 | (uint8_t)(dice >> 8);
    bool changed = false;
    gpc_status status = GPC_OK;
    if (dice % 4 == 0)
        status = GPCI_W(gpc_skiplist_view_insert)(&job->view, key, value, &changed);
    else if (dice % 4 == 1)
        status = GPCI_W(gpc_skiplist_view_put)(&job->view, key, value, &changed);
    else
        status = GPCI_W(gpc_skiplist_view_erase)(&job->view, key, &changed);
    crowd_count(job, CROWD_HEADER + key, changed ? (dice % 4 < 2 ? 1 : UINT64_MAX) : 0);
    return status;
}

GPCI_INLINE void GPCI_W(crowd_thread)(const crowd *job, uint64_t thread)
{
    for (uint64_t step = 0; step < job->steps; step++) {
        uint64_t dice = gpci_scramble(job->seed + thread * job->steps + step);
        GPCI_WORD key = (GPCI_WORD)((dice >> 32) % job->keys);
        GPCI_WORD value = 0;
        gpc_status status = GPC_OK;
        bool sound = true;
        if (job->kind == CROWD_READ) {
            uint32_t visits = 0;
            sound = GPCI_W(gpc_skiplist_view_probe)(&job->view, key, &value, &visits) &&
                    value >> 8 == key;
            crowd_count(job, CROWD_VISITS, visits);
        } else if (job->kind != CROWD_MIXED) {
            key = job->kind == CROWD_ASCENDING ? (GPCI_WORD)thread : 0;
            status = GPCI_W(write_key)(job, key, job->kind == CROWD_PUTS);
        } else if (dice >> 30 & 1 && dice >> 29 & 1) {
            sound = GPCI_W(walks_soundly)(job, key, dice);
        } else if (dice >> 30 & 1 || key % 4 == 1) {
            sound = GPCI_W(gpc_skiplist_view_find)(&job->view, key, &value)
                        ? GPCI_W(is_sound)(key, value)
                        : key % 4 != 0;
        } else {
            status = key % 4 == 0 ? GPCI_W(increment)(job, key, &sound)
                                  : GPCI_W(write_key)(job, key, dice);
        }
        crowd_count(job, CROWD_FULL, status == GPC_ERR_FULL);
        crowd_count(job, CROWD_WRONG, !sound || (status != GPC_OK && status != GPC_ERR_FULL));
    }
}
