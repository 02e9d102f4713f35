/* Reals from and to text, whatever the locale: fast_float and std::to_chars, for C. */
#ifndef GPCI_IO_REAL_H
#define GPCI_IO_REAL_H

#include <gpucore/trace.h>

GPC_BEGIN_DECLS

/* Sets *real to the f32 or f64 nearest to the number at `begin`, whose decimal mark is `mark`.
 * Returns the number's end, which is `begin` if there is none. */
const char *gpci_real_parse(const char *begin, const char *end, char mark, gpc_key_type type,
                            double *real);

/* Writes what %g does at the least precision, from the type's FLT_DIG or DBL_DIG on, that reads
 * back equal. Returns the length. */
size_t gpci_real_print(gpc_key_type type, double real, char text[GPC_KEY_TEXT_BYTES]);

GPC_END_DECLS

#endif
