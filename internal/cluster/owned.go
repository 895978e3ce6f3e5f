package cluster

// ShardsOwned returns how many shards this node serves.
func (n *Node) ShardsOwned() int {
	if local := n.view.Load().local; local != nil {
		return local.owns
	}
	return 0
}
