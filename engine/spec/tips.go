package spec

// The hints that COMMAND INFO gives to clients which spread commands over several servers.
const (
	TipUnpredictable = "nondeterministic_output"
	TipUnordered     = "nondeterministic_output_order"

	TipToAllNodes  = "request_policy:all_nodes"
	TipToAllShards = "request_policy:all_shards"
	TipByKey       = "request_policy:multi_shard"
	TipToSpecial   = "request_policy:special"

	TipSum          = "response_policy:agg_sum"
	TipMin          = "response_policy:agg_min"
	TipAllSucceeded = "response_policy:all_succeeded"
	TipSpecial      = "response_policy:special"
)
