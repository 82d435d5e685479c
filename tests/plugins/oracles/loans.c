/* Reads the rows of loans.py as CSV, and prints a decision for each. A job may be quoted, and hold a comma. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char line[512];
    if (!fgets(line, sizeof line, stdin) || strcmp(line, "income,age,job,home owner\n")) {
        fputs("unknown columns\n", stderr);
        return 2;
    }
    while (fgets(line, sizeof line, stdin)) {
        char *age = strchr(line, ',') + 1, *job = strchr(age, ',') + 1, *owner = strrchr(line, ',') + 1;
        int well_off = line[0] != ',' && atof(line) > 40;
        int secure = strncmp(job, "\"cook, head\"", 12) || !strcmp(owner, "True\n");
        puts(*job == ',' ? "refer" : (well_off && secure) || atoi(age) > 70 ? "approve" : "decline");
    }
    return 0;
}
