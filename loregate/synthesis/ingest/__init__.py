"""From a document to pages whose quotes are verified."""
