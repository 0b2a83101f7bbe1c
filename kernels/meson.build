# Each NAME.cl here becomes `const pt_program pt_program_NAME`, with its #includes inlined.
embed = generator(python,
  output: '@BASENAME@_cl.c',
  depfile: '@BASENAME@_cl.d',
  arguments: [
    meson.project_source_root() / 'tools/generate/embed_kernel.py',
    '@INPUT@', '@OUTPUT@', '@DEPFILE@',
  ],
)
kernel_sources = embed.process(
  run_command(find_files, 'kernels/*.cl', '!kernels/perceptual.cl', check: true).stdout().split(),
)
# Its one user, compare, is in libpixtally-io.
perceptual_kernel = embed.process('perceptual.cl')
