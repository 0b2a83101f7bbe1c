/* Square windows over an image of the words of shared/threshold.h. `levels` holds the output's rows
 * and `radius` more on each side, where the image has them. The rules of queue.h apply. */
#ifndef PT_SCANS_THRESHOLD_WINDOWS_H
#define PT_SCANS_THRESHOLD_WINDOWS_H

#include <pixtally/queue.h>

#include "shared/threshold.h"

#define THRESHOLD_MAX_RADIUS 511

void threshold_smooth(pt_queue *queue, const pt_band *levels, const pt_band *means,
                      uint32_t radius);

void threshold_sauvola(pt_queue *queue, const pt_band *levels, const pt_band *mask, uint32_t radius,
                       pt_sauvola rule);

#endif
