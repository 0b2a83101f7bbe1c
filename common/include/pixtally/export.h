/* Compiler glue for the public headers. */
#ifndef PIXTALLY_EXPORT_H
#define PIXTALLY_EXPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define PT_API __attribute__((visibility("default")))
#define PT_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define PT_API
#define PT_PRINTF(string, first)
#endif

#ifdef __cplusplus
#define PT_BEGIN_DECLS extern "C" {
#define PT_END_DECLS }
#else
#define PT_BEGIN_DECLS
#define PT_END_DECLS
#endif

#endif
