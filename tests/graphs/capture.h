/* Capturing calls in a CUDA graph, for a test that runs on a GPU. */
#ifndef TESTS_GRAPHS_CAPTURE_H
#define TESTS_GRAPHS_CAPTURE_H

#include "../harness.h"

#include <cuda_runtime_api.h>

#define ck_assert_cuda(call) ck_assert_int_eq((call), cudaSuccess)

__attribute__((unused)) static gpc_stream begin_capture(void)
{
    gpc_stream stream = NULL;
    ck_assert_ok(gpc_stream_create(test_device, &stream));
    ck_assert_cuda(cudaDeviceSynchronize());
    ck_assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    return stream;
}

__attribute__((unused)) static cudaGraphExec_t end_capture(gpc_stream stream)
{
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    ck_assert_cuda(cudaStreamEndCapture(stream, &graph));
    ck_assert_cuda(cudaGraphInstantiate(&ready, graph, 0));
    ck_assert_cuda(cudaGraphDestroy(graph));
    gpc_stream_destroy(test_device, stream);
    return ready;
}

__attribute__((unused)) static void launch(cudaGraphExec_t graph)
{
    ck_assert_cuda(cudaDeviceSynchronize());
    ck_assert_cuda(cudaGraphLaunch(graph, NULL));
    ck_assert_cuda(cudaDeviceSynchronize());
}

#endif
