// Bench measures Cairn beside Redis 8.8 and Valkey 9.1, and prints Markdown tables.
//
//	make bench
//	make bench ARGS=-list
//	make bench ARGS='-suite strings -row GET -rounds 1'
//
// Each figure is the median of rounds in which the servers take turns, each
// freshly started with the same durability settings. Unless a suite says
// otherwise, the server has one core and this program another. A ratio above 1
// is in Cairn's favour, and is taken to the better peer. A row whose client
// CPU share nears 100% shows the limit of this program, not of the server.
package main
