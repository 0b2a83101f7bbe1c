#include "geometry/gray_profiles.h"

#include <pthread.h>
#include <string.h>

#include "base/profile.h"

typedef struct entry {
    struct entry *next;
    pt_profile gray;
    size_t rgb_bytes;
    char rgb[];
} entry;

typedef struct profiles {
    pthread_mutex_t lock;
    entry *first;
} profiles;

bool pt_gray_profiles_prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    (void)filter;
    profiles *self = *prepared = pt_alloc_zeroed(1, sizeof *self, error);
    if (self)
        pthread_mutex_init(&self->lock, NULL);
    return self != NULL;
}

void pt_gray_profiles_release(void *prepared) {
    profiles *self = prepared;
    while (self->first) {
        entry *made = self->first;
        self->first = made->next;
        pt_free((void *)made->gray.data);
        pt_free(made);
    }
    pthread_mutex_destroy(&self->lock);
    pt_free(self);
}

static const entry *find_or_make(profiles *self, pt_profile rgb, pt_error **error) {
    for (const entry *known = self->first; known; known = known->next)
        if (known->rgb_bytes == rgb.bytes && memcmp(known->rgb, rgb.data, rgb.bytes) == 0)
            return known;
    entry *made = pt_profiles_load(error) ? pt_alloc(1, sizeof *made + rgb.bytes, error) : NULL;
    if (!made)
        return NULL;
    pt_error *failure = NULL;
    pt_profile gray = {0};
    gray.data = pt_profile_make_gray(rgb, &gray.bytes, &failure);
    if (!pt_error_move(error, &failure)) {
        pt_free(made);
        return NULL;
    }
    if (pt_profiles_look_alike(gray, PT_SRGB)) {
        pt_free((void *)gray.data);
        gray = PT_SRGB;
    }
    *made = (entry){self->first, gray, rgb.bytes};
    memcpy(made->rgb, rgb.data, rgb.bytes);
    return self->first = made;
}

bool pt_gray_profiles_apply(void *prepared, pt_meaning *meaning, pt_error **error) {
    profiles *self = prepared;
    if (!meaning->profile)
        return true;
    pthread_mutex_lock(&self->lock);
    const entry *found =
        find_or_make(self, (pt_profile){meaning->profile, meaning->profile_bytes}, error);
    pthread_mutex_unlock(&self->lock);
    if (!found)
        return false;
    meaning->profile = found->gray.data;
    meaning->profile_bytes = found->gray.bytes;
    return true;
}
