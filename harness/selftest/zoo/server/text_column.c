/* The value column is text, which takes only well-formed characters. Breaks: value. */
#define RIGHT "MEDIUMBLOB"
#define WRONG "MEDIUMTEXT CHARACTER SET utf8mb4"

#include "rewrite.h"
