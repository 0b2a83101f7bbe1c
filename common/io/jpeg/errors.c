#include "io/jpeg/library.h"

#include <jerror.h>

/* Some cameras end the last scan with a few bytes of any value. */
enum { MAX_STRAY_BYTES = 8, LOSSLESS_FRAME = 0xc3, ARITHMETIC_BIT = 0x08 };

_Noreturn void pt_jpeg_escape(pt_jpeg_errors *errors) {
    longjmp(errors->escape, 1);
}

static void on_error(j_common_ptr codec) {
    pt_jpeg_errors *errors = (pt_jpeg_errors *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    int code = codec->err->msg_code;
    if (code == JERR_OUT_OF_MEMORY)
        pt_fail(&errors->error, PT_ERROR_MEMORY, "out of memory");
    else if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
        pt_fail(&errors->error, PT_ERROR_UNSUPPORTED, "%s", message);
    else if (code == JERR_IMAGE_TOO_BIG)
        pt_fail(&errors->error, PT_ERROR_LIMIT, "%s", message);
    else
        pt_fail(&errors->error, PT_ERROR_DATA, "the JPEG is corrupt: %s", message);
    pt_jpeg_escape(errors);
}

/* libjpeg-turbo 3 would decode these, and older versions do not. A file must get the same answer
 * from every installation, and an 8-bit reader would misread most of them. */
static void check_frame(j_common_ptr codec, int marker) {
    pt_jpeg_errors *errors = (pt_jpeg_errors *)codec->err;
    int precision = ((j_decompress_ptr)codec)->data_precision;
    if ((marker & ~ARITHMETIC_BIT) == LOSSLESS_FRAME)
        pt_fail(&errors->error, PT_ERROR_UNSUPPORTED, "lossless JPEG is not supported");
    else if (precision != 8)
        pt_fail(&errors->error, PT_ERROR_UNSUPPORTED,
                "JPEG of precision %d is not supported, only that of 8 bits", precision);
    if (errors->error)
        pt_jpeg_escape(errors);
}

/* libjpeg only warns when it makes up pixels. Damage often shows as nothing but stray bytes, which
 * are left over because the decoder has lost its place. */
static void on_message(j_common_ptr codec, int level) {
    const pt_jpeg_errors *errors = (pt_jpeg_errors *)codec->err;
    int code = codec->err->msg_code;
    const int *details = codec->err->msg_parm.i;
    if (code == JTRC_SOF)
        check_frame(codec, details[0]);
    bool padding =
        code == JWRN_EXTRANEOUS_DATA &&
        (!errors->is_padding || (details[0] <= MAX_STRAY_BYTES && details[1] == JPEG_EOI) ||
         errors->is_padding(codec, (unsigned)details[0]));
    if (level < 0 && !padding && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL)
        on_error(codec);
}

struct jpeg_error_mgr *pt_jpeg_errors_init(pt_jpeg_errors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    errors->error = NULL;
    errors->is_padding = NULL;
    return &errors->manager;
}
