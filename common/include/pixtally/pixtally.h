/* Pixtally: image filters with the same bits on every device. */
#ifndef PIXTALLY_PIXTALLY_H
#define PIXTALLY_PIXTALLY_H

#include <pixtally/chain.h>
#include <pixtally/compact.h>
#include <pixtally/context.h>
#include <pixtally/files.h>
#include <pixtally/histogram.h>
#include <pixtally/image.h>
#include <pixtally/jobs.h>
#include <pixtally/points.h>
#include <pixtally/scan.h>
#include <pixtally/sums.h>

#endif
