/* Goes before every program; <pixtally/kernel.h> says what it promises. */
#pragma OPENCL FP_CONTRACT OFF
#if HAS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if HAS_INT64_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

/* Macros, as some drivers have these names as types already. */
#define uint8_t uchar
#define int8_t char
#define uint16_t ushort
#define int16_t short
#define uint32_t uint
#define int32_t int
#define uint64_t ulong
#define int64_t long

/* Rusticl crashes on a barrier that ends up outside the kernel's own body. */
#define GROUP_FUNCTION static inline __attribute__((always_inline))

#define BAND(name) global uchar *name, ulong name##_offset, ulong name##_pitch
#define ROW(name, y) (name + name##_offset + (ulong)(y)*name##_pitch)
