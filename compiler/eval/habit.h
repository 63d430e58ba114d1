/* Words that people bring from Slurm, the shell and other systems. */
#ifndef JSL_EVAL_HABIT_H
#define JSL_EVAL_HABIT_H

/* The word that can take its place, or NULL. */
const char *habit_word(const char *word);
/* What to write where no single word will do, or NULL. */
const char *habit_advice(const char *word);

#endif
