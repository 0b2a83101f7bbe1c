/* Ending by a signal, without litter. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

void cli_handle_signals(void);

/* The work is over, so the next signal comes too late and is dropped. If one has come already, this
 * waits for its handler to end the process. */
void cli_stop_heeding_signals(void);

#endif
