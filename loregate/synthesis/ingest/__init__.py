"""From a document to pages whose quotes are verified.

`batch` runs it: `inbox` lists the inputs, `notes` has the model read one, `compose` turns its
answer into files, or `draft` does without a model, and `filing` writes them or sends them to
review/.
"""
