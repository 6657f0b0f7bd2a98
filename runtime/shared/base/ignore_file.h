/* Keeps a folder of runs out of `git add .`. Only a folder that is instr's own may get it. */
#ifndef INSTR_BASE_IGNORE_FILE_H
#define INSTR_BASE_IGNORE_FILE_H

#define IGNORE_FILE ".gitignore"
#define IGNORE_FILE_TEXT "# instr wrote this file, so that git ignores the folder.\n*\n"

#endif
