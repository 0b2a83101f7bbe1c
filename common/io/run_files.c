#include <pixtally/files.h>

bool pt_run_files(pt_context *context, const pt_chain *chain, const char *input, const char *output,
                  const pt_observer *observer, pt_error **error) {
    if (!pt_chain_prepare(chain, error))
        return false;
    pt_reader *reader = input ? pt_reader_open(context, input, error) : NULL;
    pt_writer *writer = output ? pt_writer_open(context, output, NULL, error) : NULL;
    bool done = (!input || reader) && (!output || writer) &&
                (!reader || !writer || pt_writer_inherit(writer, reader, error)) &&
                pt_run(context, chain, reader ? pt_reader_input(reader) : NULL,
                       writer ? pt_writer_output(writer) : NULL, observer, error) &&
                (!writer || pt_writer_commit(writer, error));
    pt_writer_close(&writer);
    pt_reader_close(&reader);
    return done;
}
