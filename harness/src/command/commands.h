/* The subcommands. Each takes its own name as argv[0], and returns the exit status. */
#ifndef CT_COMMANDS_H
#define CT_COMMANDS_H

int command_run(int argc, char **argv);
int command_fuzz(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_check(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_new(int argc, char **argv);
int command_list(int argc, char **argv);
int command_explain(int argc, char **argv);
int command_serve(int argc, char **argv);

#endif
