/* Runs a fuzz target on the named files, where there is no libFuzzer. */
#include <glib.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        char *data;
        gsize size;
        if (!g_file_get_contents(paths[i], &data, &size, NULL))
            return 2;
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
        g_free(data);
        printf("ran %s\n", paths[i]);
    }
    return 0;
}
