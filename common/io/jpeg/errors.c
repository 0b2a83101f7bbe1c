#include "io/jpeg/library.h"

#include <jerror.h>

/* Some cameras pad the last scan. */
enum { MAX_PADDING = 8 };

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

/* libjpeg only warns when it makes up pixels. */
static void on_message(j_common_ptr codec, int level) {
    const pt_jpeg_errors *errors = (pt_jpeg_errors *)codec->err;
    int code = codec->err->msg_code;
    const int *details = codec->err->msg_parm.i;
    bool padding = code == JWRN_EXTRANEOUS_DATA &&
                   (!errors->in_scans || (details[0] <= MAX_PADDING && details[1] == JPEG_EOI));
    if (level < 0 && !padding && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL)
        on_error(codec);
}

struct jpeg_error_mgr *pt_jpeg_errors_init(pt_jpeg_errors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    errors->error = NULL;
    errors->in_scans = false;
    return &errors->manager;
}
