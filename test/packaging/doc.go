// Package packaging checks the Dockerfile and the files in packaging. It needs no container engine:
// validators read the files, and the binary is run with the arguments and variables that they give.
package packaging
