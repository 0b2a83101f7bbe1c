report_page = custom_target('report_page',
  input: [
    'report/page.html', 'report/style.css',
    'report/results.js', 'report/viewer.js', 'report/decisions.js', 'report/review.js',
  ],
  output: 'report_page.c',
  command: [python, files('report/embed.py'), '@OUTPUT@', '@INPUT@'],
)
