package crashtest

// A template is a command in which words that start with $ are filled in at random:
//
//	$s $c $l $h $e $z $x   the name of a string, counter, list, hash, set, sorted set, stream
//	$k                     the name of any of them
//	$v $m $n               a value, a member, a small number
//	$id                    the next stream id
//	$far $soon $past       deadlines, in Unix milliseconds
//	$db $moves $picks      a database; the scripts below
//
// What follows a * is repeated, now and then often enough to change the key's encoding.

// determined holds writes whose effect depends only on the data, so that a second server can predict it.
var determined = []string{
	"SET $s $v", "SET $s $v PXAT $far", "SET $s $v NX", "APPEND $s $v", "SETRANGE $s $n $m", "GETDEL $s", "MSET * $s $v",
	"INCR $c", "INCRBY $c $n", "DECRBY $c $n",
	"RPUSH $l * $v", "RPUSH $l $v", "LPUSH $l * $m", "LPOP $l", "RPOP $l $n", "LTRIM $l -200 -1", "RPOPLPUSH $l $l", "LREM $l 1 $m",
	"HSET $h * $m $v", "HINCRBY $h counter $n", "HDEL $h * $m", "HPEXPIREAT $h $far FIELDS 1 counter",
	"SADD $e * $m", "SADD $e * $n", "SREM $e * $m", "SMOVE $e $e $m", "SUNIONSTORE $e $e $e",
	"ZADD $z * $n $m", "ZINCRBY $z $n $m", "ZREM $z * $m", "ZPOPMIN $z $n", "ZREMRANGEBYRANK $z 0 $n",
	"XADD $x $id f $v", "XADD $x MAXLEN 50 $id f $m g $n", "XTRIM $x MAXLEN $n",
	"DEL $k", "RENAME $s $s", "RENAME $h $h", "PEXPIREAT $k $far", "PEXPIREAT $k $past", "PERSIST $k",
	"EVAL $moves 4 $c $c $l $h $n $v",
}

// fleeting makes a key that expires during the test. Nothing reads it, so the time at which it runs does not matter.
const fleeting = "SET fleeting $v PXAT $soon"

// undetermined holds writes whose effect depends on time, chance or layout, or reaches across databases.
// The set p stays small: a large one is laid out by a secret seed, and a story that drew from it would not repeat.
var undetermined = []string{
	"SET $s $v PX $n", "SETEX $s 100 $v", "SET $s $v KEEPTTL", "GETEX $s PX 500", "INCRBYFLOAT f 0.1",
	"PEXPIRE $k $n", "PEXPIRE $k 400", "EXPIRE $k 1000 GT", "PEXPIREAT $k $soon", "HEXPIRE $h 100000 FIELDS 1 counter",
	"SADD p * $n", "SPOP p", "SPOP p 2", "HINCRBYFLOAT $h float 0.7", "ZUNIONSTORE $z 2 $z $e", "BLMOVE $l $l LEFT RIGHT 0.001",
	"SORT p BY nosort LIMIT 0 3 STORE $l", "COPY $z $z REPLACE", "MOVE $k $db", "SELECT $db",
	"XADD y * f $v", "XADD y MAXLEN ~ $n * f $m", "XTRIM y MAXLEN ~ $n", "XGROUP CREATE y g 0 MKSTREAM",
	"XREADGROUP GROUP g $m COUNT $n STREAMS y >", "XAUTOCLAIM y g $m 20 0 COUNT 2",
	"EVAL $picks 3 p $l $s",
}

// sweeping holds writes that are drawn seldom, because they leave little to check.
var sweeping = []string{"FLUSHDB", "SWAPDB 0 1", "SWAPDB 0 1", "FLUSHALL ASYNC", "FUNCTION LOAD REPLACE $library", "FUNCTION FLUSH"}

const movesScript = `redis.call('DECRBY', KEYS[1], ARGV[1])
redis.call('RPUSH', KEYS[3], ARGV[2])
redis.call('HINCRBY', KEYS[4], 'counter', 1)
return redis.call('INCRBY', KEYS[2], ARGV[1])`

const picksScript = `local member = redis.call('SPOP', KEYS[1]) or 'none'
redis.call('RPUSH', KEYS[2], member, redis.call('TIME')[2])
return redis.call('SET', KEYS[3], member, 'PX', 300)`

const libraryFormat = "#!lua name=crashtest\nredis.register_function('answer', function() return %d end)"
