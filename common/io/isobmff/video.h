/* The MP4 or QuickTime video that follows a motion photograph. */
#ifndef PT_IO_ISOBMFF_VIDEO_H
#define PT_IO_ISOBMFF_VIDEO_H

#include "io/span.h"

/* Where the first video among these bytes starts, or their size if there is none. */
size_t pt_video_find(pt_span data);

/* Copies the video that starts `from`, with each box of metadata made an empty one of the same
 * size. Stores its size. Refuses a video with a track that could hold a position. */
bool pt_video_scrub(pt_span from, uint8_t *to, size_t *size, pt_error **error);

#endif
