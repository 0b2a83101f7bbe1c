report_page = custom_target('report_page',
  input: ['report/page.html', 'report/style.css', 'report/script.js'],
  output: 'report_page.c',
  command: [python, files('report/embed.py'), '@OUTPUT@', '@INPUT@'],
)
