"""Groups of publishers and subscriptions that the nodes are assembled from."""
