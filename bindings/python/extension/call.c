/* Releasing the GIL around the library, and taking it for callbacks. */
#include "extension.h"

#include <time.h>

/* Taking the GIL may mean waiting for another thread, so signals are not checked for each band. */
#define SIGNAL_CHECK_SECONDS 0.05

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void call_begin(library_call *call, PyObject *listener) {
    *call = (library_call){.listener = listener,
                           .thread = PyThread_get_thread_ident(),
                           .next_signal_check = now() + SIGNAL_CHECK_SECONDS};
    call->thread_state = PyEval_SaveThread();
}

bool call_end(library_call *call) {
    PyEval_RestoreThread(call->thread_state);
    if (!call->error && !call->has_exception)
        return true;
    raise_error(&call->error);
    return false;
}

void call_enter(library_call *call) {
    PyEval_RestoreThread(call->thread_state);
}

bool call_leave(library_call *call, pt_error **error) {
    call->has_exception = PyErr_Occurred() != NULL;
    call->thread_state = PyEval_SaveThread();
    return !call->has_exception || pt_fail(error, PT_ERROR_CANCELLED, "cancelled");
}

bool call_continues(library_call *call) {
    if (call->thread != PyThread_get_thread_ident())
        return true;
    if (call->has_exception || now() < call->next_signal_check)
        return !call->has_exception;
    call_enter(call);
    PyErr_CheckSignals();
    call->next_signal_check = now() + SIGNAL_CHECK_SECONDS;
    return call_leave(call, NULL);
}
