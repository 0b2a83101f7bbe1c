/* Does through the library what the tests also do through the command line.
 *
 *   use_library files CHAIN INPUT OUTPUT     pt_run_files
 *   use_library memory CHAIN INPUT OUTPUT    pt_apply, on the pixels of a file
 *   use_library job CHAIN INPUT [KEY VALUE]...
 *   use_library compare EXPECTED ACTUAL [KEY VALUE]...
 */
#include <pixtally/host.h>
#include <pixtally/pixtally.h>

#include <stdio.h>
#include <string.h>

static bool in_memory(pt_context *context, const pt_chain *chain, const char *from, const char *to,
                      pt_error **error) {
    pt_chain *copy = pt_chain_new(error);
    pt_reader *reader = pt_reader_open(context, from, error);
    pt_writer *writer = pt_writer_open(context, to, NULL, error);
    pt_image *image = NULL, *result = NULL;
    bool done =
        copy && reader && writer &&
        pt_apply(context, copy, pt_reader_input(reader), &image, NULL, error) &&
        pt_apply(context, chain, pt_image_input(image), &result, NULL, error) &&
        pt_run(context, copy, pt_image_input(result), pt_writer_output(writer), NULL, error) &&
        pt_writer_commit(writer, error);
    pt_image_free(&result);
    pt_image_free(&image);
    pt_writer_close(&writer);
    pt_reader_close(&reader);
    pt_chain_free(&copy);
    return done;
}

static bool compare(pt_context *context, const char *const *words, pt_error **error) {
    pt_comparison *comparison;
    bool done = pt_compare(context, words[0], words[1], words + 2, NULL, &comparison, error);
    char *json = done ? pt_comparison_describe(comparison, "json", error) : NULL;
    if (json)
        fputs(json, stdout);
    pt_free(json);
    pt_comparison_free(&comparison);
    return json != NULL;
}

static bool run(pt_context *context, const char *mode, const char *const *words, pt_error **error) {
    if (strcmp(mode, "compare") == 0)
        return compare(context, words, error);
    pt_chain *chain = pt_chain_parse(words[0], error);
    bool done = false;
    if (chain && strcmp(mode, "files") == 0)
        done = pt_run_files(context, chain, words[1], words[2], NULL, error);
    else if (chain && strcmp(mode, "memory") == 0)
        done = in_memory(context, chain, words[1], words[2], error);
    else if (chain)
        done = pt_run_job(context, chain, (const char *[]){words[1], NULL}, words + 2, NULL, error);
    pt_chain_free(&chain);
    return done;
}

int main(int count, char **words) {
    pt_error *error = NULL;
    pt_context *context = count > 3 ? pt_context_new(&error) : NULL;
    bool done = context && run(context, words[1], (const char *const *)words + 2, &error);
    if (!done)
        fprintf(stderr, "%s\n", pt_error_message(error));
    pt_error_free(&error);
    pt_context_free(&context);
    return done ? 0 : 2;
}
