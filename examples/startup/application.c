/* A C application that calls wrapper.cpp. */
#include <stdio.h>

int fullrate_check(double budget_seconds, char* reason, int capacity);

int main(void) {
  char reason[256];
  const int status = fullrate_check(1.0, reason, (int)sizeof reason);
  puts(reason);
  return status;
}
