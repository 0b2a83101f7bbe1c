/* libtiff, which is loaded when a TIFF file is first opened or created. Calls keep their usual
 * names but go through pointers, so a function that is newly used must be added to both lists here.
 */
#ifndef PT_IO_TIFF_LIBRARY_H
#define PT_IO_TIFF_LIBRARY_H

#include <tiffio.h>

#include "base/library.h"

#define PT_TIFF_FUNCTIONS(X)                                                                       \
    X(TIFFClientOpenExt)                                                                           \
    X(TIFFClose)                                                                                   \
    X(TIFFComputeStrip)                                                                            \
    X(TIFFGetField)                                                                                \
    X(TIFFGetStrileByteCount)                                                                      \
    X(TIFFGetStrileByteCountWithErr)                                                               \
    X(TIFFGetStrileOffset)                                                                         \
    X(TIFFGetStrileOffsetWithErr)                                                                  \
    X(TIFFIsByteSwapped)                                                                           \
    X(TIFFIsCODECConfigured)                                                                       \
    X(TIFFIsTiled)                                                                                 \
    X(TIFFNumberOfStrips)                                                                          \
    X(TIFFNumberOfTiles)                                                                           \
    X(TIFFOpenOptionsAlloc)                                                                        \
    X(TIFFOpenOptionsFree)                                                                         \
    X(TIFFOpenOptionsSetErrorHandlerExtR)                                                          \
    X(TIFFOpenOptionsSetMaxSingleMemAlloc)                                                         \
    X(TIFFOpenOptionsSetWarningHandlerExtR)                                                        \
    X(TIFFRGBAImageBegin)                                                                          \
    X(TIFFRGBAImageEnd)                                                                            \
    X(TIFFRGBAImageGet)                                                                            \
    X(TIFFReadEncodedStrip)                                                                        \
    X(TIFFReadEncodedTile)                                                                         \
    X(TIFFReadScanline)                                                                            \
    X(TIFFReverseBits)                                                                             \
    X(TIFFScanlineSize64)                                                                          \
    X(TIFFSetField)                                                                                \
    X(TIFFSetSubDirectory)                                                                         \
    X(TIFFTileRowSize64)                                                                           \
    X(TIFFWriteEncodedStrip)

typedef struct pt_tiff_functions {
#define PT_POINTER_TO(name) __typeof__(name) *(name##_address);
    PT_TIFF_FUNCTIONS(PT_POINTER_TO)
#undef PT_POINTER_TO
} pt_tiff_functions;

extern pt_tiff_functions pt_libtiff_calls;
extern pt_library pt_libtiff;

#define TIFFClientOpenExt pt_libtiff_calls.TIFFClientOpenExt_address
#define TIFFClose pt_libtiff_calls.TIFFClose_address
#define TIFFComputeStrip pt_libtiff_calls.TIFFComputeStrip_address
#define TIFFGetField pt_libtiff_calls.TIFFGetField_address
#define TIFFGetStrileByteCount pt_libtiff_calls.TIFFGetStrileByteCount_address
#define TIFFGetStrileByteCountWithErr pt_libtiff_calls.TIFFGetStrileByteCountWithErr_address
#define TIFFGetStrileOffset pt_libtiff_calls.TIFFGetStrileOffset_address
#define TIFFGetStrileOffsetWithErr pt_libtiff_calls.TIFFGetStrileOffsetWithErr_address
#define TIFFIsByteSwapped pt_libtiff_calls.TIFFIsByteSwapped_address
#define TIFFIsCODECConfigured pt_libtiff_calls.TIFFIsCODECConfigured_address
#define TIFFIsTiled pt_libtiff_calls.TIFFIsTiled_address
#define TIFFNumberOfStrips pt_libtiff_calls.TIFFNumberOfStrips_address
#define TIFFNumberOfTiles pt_libtiff_calls.TIFFNumberOfTiles_address
#define TIFFOpenOptionsAlloc pt_libtiff_calls.TIFFOpenOptionsAlloc_address
#define TIFFOpenOptionsFree pt_libtiff_calls.TIFFOpenOptionsFree_address
#define TIFFOpenOptionsSetErrorHandlerExtR                                                         \
    pt_libtiff_calls.TIFFOpenOptionsSetErrorHandlerExtR_address
#define TIFFOpenOptionsSetMaxSingleMemAlloc                                                        \
    pt_libtiff_calls.TIFFOpenOptionsSetMaxSingleMemAlloc_address
#define TIFFOpenOptionsSetWarningHandlerExtR                                                       \
    pt_libtiff_calls.TIFFOpenOptionsSetWarningHandlerExtR_address
#define TIFFRGBAImageBegin pt_libtiff_calls.TIFFRGBAImageBegin_address
#define TIFFRGBAImageEnd pt_libtiff_calls.TIFFRGBAImageEnd_address
#define TIFFRGBAImageGet pt_libtiff_calls.TIFFRGBAImageGet_address
#define TIFFReadEncodedStrip pt_libtiff_calls.TIFFReadEncodedStrip_address
#define TIFFReadEncodedTile pt_libtiff_calls.TIFFReadEncodedTile_address
#define TIFFReadScanline pt_libtiff_calls.TIFFReadScanline_address
#define TIFFReverseBits pt_libtiff_calls.TIFFReverseBits_address
#define TIFFScanlineSize64 pt_libtiff_calls.TIFFScanlineSize64_address
#define TIFFSetField pt_libtiff_calls.TIFFSetField_address
#define TIFFSetSubDirectory pt_libtiff_calls.TIFFSetSubDirectory_address
#define TIFFTileRowSize64 pt_libtiff_calls.TIFFTileRowSize64_address
#define TIFFWriteEncodedStrip pt_libtiff_calls.TIFFWriteEncodedStrip_address

#endif
