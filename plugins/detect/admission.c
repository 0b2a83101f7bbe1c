#include "detect/admission.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t left = PTHREAD_COND_INITIALIZER;
static uint64_t held;
static _Thread_local uint64_t held_here;

void pt_admission_enter(pt_step *step, uint64_t bytes) {
    uint64_t budget = pt_context_memory(pt_queue_context(pt_step_queue(step)));
    pthread_mutex_lock(&lock);
    /* A chain with two searches must not wait while it holds the first, or two could deadlock. */
    for (bool goes_on = true; goes_on && held && !held_here && held + bytes > budget;) {
        pthread_cond_wait(&left, &lock);
        pthread_mutex_unlock(&lock);
        goes_on = pt_step_continue(step);
        pthread_mutex_lock(&lock);
    }
    held += bytes;
    held_here += bytes;
    pthread_mutex_unlock(&lock);
}

void pt_admission_leave(uint64_t bytes) {
    pthread_mutex_lock(&lock);
    held -= bytes;
    held_here -= bytes;
    pthread_cond_broadcast(&left);
    pthread_mutex_unlock(&lock);
}
