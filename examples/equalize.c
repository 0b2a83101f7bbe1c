/* Equalizes pixels of our own, pools the result where it lies, then does the same to a file.
 *
 *   cc equalize.c $(pkg-config --cflags --libs pixtally) && ./a.out dim.png small.png
 */
#include <pixtally/pixtally.h>

#include <stdio.h>

static bool filter_pixels(pt_context *context, pt_error **error) {
    uint8_t pixels[2][4] = {{10, 10, 10, 10}, {20, 20, 30, 200}}, pooled[2];
    pt_format format = pt_format_make(4, 2, 1, PT_U8);
    pt_image *input = pt_image_wrap(&format, pixels, sizeof pixels[0], error);
    pt_chain *equalize = pt_chain_parse("equalize", error);
    pt_chain *pool = pt_chain_parse("max-pool --size 2", error);
    pt_image *bright = NULL, *small = NULL; /* these stay on the device */
    bool done = input && equalize && pool &&
                pt_apply(context, equalize, pt_image_input(input), &bright, NULL, error) &&
                pt_apply(context, pool, pt_image_input(bright), &small, NULL, error) &&
                pt_image_read(small, pooled, 0, error);
    if (done)
        printf("%d %d\n", pooled[0], pooled[1]);
    pt_image_free(&small);
    pt_image_free(&bright);
    pt_image_free(&input);
    pt_chain_free(&pool);
    pt_chain_free(&equalize);
    return done;
}

static bool filter_file(pt_context *context, const char *from, const char *to, pt_error **error) {
    pt_chain *chain = pt_chain_parse("equalize then max-pool --size 2", error);
    bool done = chain && pt_run_files(context, chain, from, to, NULL, error);
    pt_chain_free(&chain);
    return done;
}

int main(int count, char **words) {
    pt_error *error = NULL;
    pt_context *context = pt_context_new(&error);
    bool done = context && filter_pixels(context, &error) &&
                (count < 3 || filter_file(context, words[1], words[2], &error));
    if (!done)
        fprintf(stderr, "%s\n", pt_error_message(error));
    pt_error_free(&error);
    pt_context_free(&context);
    return done ? 0 : 2;
}
