/* A program of version 1.0, which the tests compile against that release's headers. It fills in the
 * structs that have grown since, copies INPUT to OUTPUT by hand, and counts its bright pixels. */
#include <pixtally/host.h>
#include <pixtally/pixtally.h>

#include <stdio.h>
#include <string.h>

/* Whatever the library wrote past the end of a frame would show here. */
typedef struct fenced_frame {
    pt_frame frame;
    unsigned char fence[128];
} fenced_frame;

static bool is_intact(const fenced_frame *fenced) {
    for (size_t i = 0; i < sizeof fenced->fence; i++)
        if (fenced->fence[i] != 0xa5)
            return false;
    return true;
}

static bool copy_page(const pt_input *input, const pt_output *output, uint64_t index,
                      pt_error **error) {
    fenced_frame fenced = {.frame.size = sizeof(pt_frame)};
    memset(fenced.fence, 0xa5, sizeof fenced.fence);
    pt_frame *frame = &fenced.frame;
    void *cursor = input->user;
    if (!input->open(input->user, index, frame, &cursor, error))
        return false;
    size_t pitch = pt_format_row_bytes(&frame->format);
    uint64_t rows = frame->format.height;
    void *pixels = pt_alloc(rows, pitch, error);
    frame->index = index;
    frame->count = input->frames;
    frame->shrink = 1;
    bool done = pixels && input->read(cursor, 0, rows, pixels, pitch, error) &&
                output->begin(output->user, frame, error) &&
                output->write(output->user, 0, rows, pixels, pitch, error) &&
                output->end(output->user, error);
    input->close(cursor);
    pt_free(pixels);
    return done && (is_intact(&fenced) || pt_fail(error, PT_ERROR_DATA, "a frame was overrun"));
}

static bool count_rows(void *user, const pt_table *table, pt_error **error) {
    (void)error;
    if (strcmp(table->name, "points") == 0)
        *(unsigned long long *)user += table->rows;
    return true;
}

int main(int count, char **words) {
    if (count < 3)
        return 2;
    pt_error *error = NULL;
    pt_context *context = pt_context_new(&error);
    pt_reader *reader = pt_reader_open(context, words[1], &error);
    pt_writer *writer = pt_writer_open(context, words[2], NULL, &error);
    pt_chain *chain = pt_chain_parse("cascade --points --stages 1 --threshold 99", &error);
    pt_page_info page = {.size = sizeof page};
    bool done = reader && writer && chain && pt_reader_describe(reader, 0, &page, &error) &&
                pt_writer_inherit(writer, reader, &error);
    for (uint64_t i = 0; done && i < page.pages; i++)
        done = copy_page(pt_reader_input(reader), pt_writer_output(writer), i, &error);
    unsigned long long points = 0;
    pt_observer observer = {.size = sizeof observer, .user = &points, .table = count_rows};
    done = done && pt_writer_commit(writer, &error) &&
           pt_run_files(context, chain, words[1], NULL, &observer, &error);
    printf("%llu %s\n", points, pt_error_message(error));
    pt_chain_free(&chain);
    pt_writer_close(&writer);
    pt_reader_close(&reader);
    pt_context_free(&context);
    pt_error_free(&error);
    return done ? 0 : 2;
}
