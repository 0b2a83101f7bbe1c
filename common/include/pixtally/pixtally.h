/* Pixtally: image filters with the same bits on every device. */
#ifndef PIXTALLY_PIXTALLY_H
#define PIXTALLY_PIXTALLY_H

#include <pixtally/chain.h>
#include <pixtally/context.h>
#include <pixtally/files.h>
#include <pixtally/image.h>

#endif
