"""OpenSearch and Elasticsearch: a running index as a system, and the paper's own index."""
