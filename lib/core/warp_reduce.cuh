/* Whether to use __reduce_min_sync and its like. CUDA 12.2 may write such a result to the wrong
 * half of a 64-bit word, and of the later ones only CUDA 13 has been tested. */
#ifndef GPCI_CORE_WARP_REDUCE_CUH
#define GPCI_CORE_WARP_REDUCE_CUH

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800 && __CUDACC_VER_MAJOR__ >= 13
#define GPCI_WARP_REDUCES 1
#else
#define GPCI_WARP_REDUCES 0
#endif

#endif
