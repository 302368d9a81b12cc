// Bench measures Cairn beside Redis 8.8 and Valkey 9.1, and prints Markdown tables.
//
//	make bench
//	make bench ARGS=-list
//	make bench ARGS='-suite strings -row GET -rounds 1'
//
// In each round the servers take turns, each freshly started with the same
// durability settings. Sizes, names and the number of clients vary between
// rounds. A figure is the median of its rounds, and so is a ratio. Unless a suite says
// otherwise, the server has one core and this program another. A ratio above 1
// is in Cairn's favour, and is taken to the better peer. A row whose client
// CPU share nears 100% shows the limit of this program, not of the server.
package main
