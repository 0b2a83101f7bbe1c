#include "options.h"

#include <pixtally/jobs.h>

#include "base/sizes.h"

static const pt_param *const general_options[] = {
    PT_OPTION("device", PT_PARAM_TEXT, "NAME",
              .help = "auto (the default, or PIXTALLY_DEVICE), cpu, opencl, gpu, all (every GPU), "
                      "or an index from 'pixtally devices'. Only auto falls back.",
              PT_CHOICES("auto", "cpu", "opencl", "gpu", "all")),
    PT_OPTION("threads", PT_PARAM_TEXT, "N",
              .help = "How many threads work. The default respects affinity and cgroups."),
    PT_OPTION("memory", PT_PARAM_TEXT, "SIZE",
              .help = "The whole process's budget for pixel data, such as 128M or 2G."),
    PT_OPTION("limit-pixels", PT_PARAM_TEXT, "N",
              .help = "Refuse a page with more pixels than this. The default is 2^32."),
    PT_OPTION("verbose", PT_PARAM_BOOL, NULL,
              .help = "Name the device that ran each step, and say where the time went."),
    PT_OPTION("quiet", PT_PARAM_BOOL, NULL, .help = "Print no notes, warnings or progress."),
    PT_OPTION("help", PT_PARAM_BOOL, NULL, .help = "Describe the command."),
    PT_OPTION("version", PT_PARAM_BOOL, NULL, .help = "Print the version."),
    NULL,
};

static const struct {
    char letter;
    const char *key;
} letters[] = {{'o', "output"},  {'r', "recursive"}, {'0', "null"},
               {'v', "verbose"}, {'q', "quiet"},     {'h', "help"}};

const pt_param *const *cli_group_options(unsigned group) {
    switch (group) {
    case CLI_GROUP_OUTPUT:
        return pt_job_options(PT_JOB_OUTPUT);
    case CLI_GROUP_FORMAT:
        return pt_chain_options(PT_CHAIN_FORMAT);
    case CLI_GROUP_ENCODING:
        return pt_chain_options(PT_CHAIN_ENCODING);
    case CLI_GROUP_SAMPLES:
        return pt_chain_options(PT_CHAIN_SAMPLES);
    case CLI_GROUP_READING:
        return pt_chain_options(PT_CHAIN_READING);
    case CLI_GROUP_INPUTS:
        return pt_job_options(PT_JOB_INPUTS);
    case CLI_GROUP_BATCH:
        return pt_job_options(PT_JOB_BATCH);
    default:
        return general_options;
    }
}

unsigned cli_group_of(const pt_param *option) {
    for (unsigned group = 1; group & CLI_GROUP_ALL; group <<= 1)
        if (pt_option_find(cli_group_options(group), option->key) == option)
            return group;
    return 0;
}

char cli_option_letter(const pt_param *option) {
    for (size_t i = 0; i < PT_COUNT(letters); i++)
        if (cli_option_of_letter(letters[i].letter) == option)
            return letters[i].letter;
    return 0;
}

const pt_param *cli_option_of_letter(char letter) {
    const pt_param *option = NULL;
    for (size_t i = 0; i < PT_COUNT(letters); i++)
        for (unsigned group = 1; letters[i].letter == letter && !option && group & CLI_GROUP_ALL;
             group <<= 1)
            option = pt_option_find(cli_group_options(group), letters[i].key);
    return option;
}
