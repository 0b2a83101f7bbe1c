#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/float_mode.h"
#include "base/os.h"
#include "base/sizes.h"

/* Bands and transfers follow each other closely, and in a virtual machine waking a sleeper can cost
 * this long. */
#define SPIN_SECONDS 400e-6

typedef struct loop {
    struct loop *next;
    pt_task task;
    void *user;
    size_t count;
    atomic_size_t claimed;
    unsigned joined, seats; /* threads so far, the caller included, and at most */
    atomic_uint guests;     /* pool threads that are still inside */
} loop;

struct pt_workers {
    pthread_mutex_t lock;
    pthread_cond_t posted, left;
    loop *loops; /* newest first, so that work in progress ends before more begins */
    atomic_uint postings;
    bool stopping;
    unsigned started;
    pthread_t threads[PT_MAX_THREADS];
};

static void take_tasks(loop *work, unsigned worker) {
    for (size_t index; (index = work->claimed++) < work->count;)
        work->task(work->user, index, worker);
}

static void spin_while_equal(const atomic_uint *value, unsigned old) {
    double until = pt_os_seconds() + SPIN_SECONDS;
    while (*value == old && pt_os_seconds() < until)
        sched_yield();
}

static void *serve(void *argument) {
    pt_workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    while (!workers->stopping) {
        loop *work = workers->loops;
        while (work && (work->claimed >= work->count || work->joined == work->seats))
            work = work->next;
        if (!work) {
            unsigned seen = workers->postings;
            pthread_mutex_unlock(&workers->lock);
            spin_while_equal(&workers->postings, seen);
            pthread_mutex_lock(&workers->lock);
            if (workers->postings == seen)
                pthread_cond_wait(&workers->posted, &workers->lock);
            continue;
        }
        unsigned worker = work->joined++;
        work->guests++;
        pthread_mutex_unlock(&workers->lock);
        take_tasks(work, worker);
        pthread_mutex_lock(&workers->lock);
        if (--work->guests == 0)
            pthread_cond_broadcast(&workers->left);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

pt_workers *pt_workers_new(pt_error **error) {
    pt_workers *workers = pt_alloc_zeroed(1, sizeof *workers, error);
    if (workers) {
        pthread_mutex_init(&workers->lock, NULL);
        pthread_cond_init(&workers->posted, NULL);
        pthread_cond_init(&workers->left, NULL);
    }
    return workers;
}

void pt_workers_free(pt_workers **handle) {
    pt_workers *workers = *handle;
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    workers->postings++;
    pthread_cond_broadcast(&workers->posted);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->started; i++)
        pthread_join(workers->threads[i], NULL);
    pthread_cond_destroy(&workers->posted);
    pthread_cond_destroy(&workers->left);
    pthread_mutex_destroy(&workers->lock);
    pt_free(workers);
    *handle = NULL;
}

static void post(pt_workers *workers, loop *work) {
    pthread_mutex_lock(&workers->lock);
    work->next = workers->loops;
    workers->loops = work;
    workers->postings++;
    while (workers->started + 1 < work->seats &&
           pt_os_start_thread(&workers->threads[workers->started], serve, workers))
        workers->started++;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->posted);
}

static void withdraw(pt_workers *workers, loop *work) {
    for (unsigned guests, before = 0; (guests = work->guests) && guests != before; before = guests)
        spin_while_equal(&work->guests, guests);
    pthread_mutex_lock(&workers->lock);
    loop **link = &workers->loops;
    while (*link != work)
        link = &(*link)->next;
    *link = work->next;
    while (work->guests)
        pthread_cond_wait(&workers->left, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
}

void pt_workers_run(pt_workers *workers, unsigned threads, size_t count, pt_task task, void *user) {
    PT_DEFAULT_FLOAT_MODE;
    loop work = {.task = task, .user = user, .count = count, .joined = 1};
    work.seats = (unsigned)pt_min(pt_min(threads, count), PT_MAX_THREADS);
    if (work.seats > 1)
        post(workers, &work);
    take_tasks(&work, 0);
    if (work.seats > 1)
        withdraw(workers, &work);
}
