/* Between a caller's keys and values and the list's words. Included once for each width. */

/* A narrow key takes the upper half of its word, and a narrow value the lower. */
GPCI_INLINE GPCI_WORD GPCI_W(gpci_sl_code_of)(const gpci_sl_format *format, GPCI_WORD key)
{
    return GPCI_W(gpci_order_code)(format->order,
                                   format->narrow_keys ? key << (GPCI_WIDTH - 32) : key);
}

GPCI_INLINE GPCI_WORD GPCI_W(gpci_sl_key_of)(const gpci_sl_format *format, GPCI_WORD code)
{
    const GPCI_WORD key = GPCI_W(gpci_decode)(format->order.coding, code);
    return format->narrow_keys ? key >> (GPCI_WIDTH - 32) : key;
}

GPCI_INLINE GPCI_WORD GPCI_W(gpci_sl_code_at)(const gpci_sl_format *format, const void *keys,
                                              uint64_t index)
{
    return GPCI_W(gpci_sl_code_of)(
        format, (GPCI_WORD)gpci_word_at(keys, format->narrow_keys ? 4 : sizeof(GPCI_WORD), index));
}

/* These two do nothing with a NULL array. The first takes a key, not its code. */
GPCI_INLINE void GPCI_W(gpci_sl_set_key)(const gpci_sl_format *format, void *keys, uint64_t index,
                                         GPCI_WORD key)
{
    if (keys)
        gpci_set_word(keys, format->narrow_keys ? 4 : sizeof key, index, key);
}

GPCI_INLINE void GPCI_W(gpci_sl_set_value)(const gpci_sl_format *format, void *values,
                                           uint64_t index, GPCI_WORD value)
{
    if (values)
        gpci_set_word(values, format->narrow_values ? 4 : sizeof value, index, value);
}

/* Integers wrap around. */
GPCI_INLINE GPCI_WORD GPCI_W(gpci_sl_sum)(gpc_key_type type, GPCI_WORD left, GPCI_WORD right)
{
    uint64_t words[2] = {left, right};
    if (type == GPC_F32) {
        float terms[4];
        memcpy(terms, words, sizeof terms);
        terms[0] += terms[2];
        memcpy(words, terms, sizeof *words);
    } else if (type == GPC_F64) {
        double terms[2];
        memcpy(terms, words, sizeof terms);
        terms[0] += terms[1];
        memcpy(words, terms, sizeof *words);
    } else {
        words[0] += words[1];
    }
    return (GPCI_WORD)(words[0] & (type <= GPC_F32 ? UINT32_MAX : UINT64_MAX));
}
