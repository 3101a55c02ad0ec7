"""From a document to pages whose quotes are verified.

`batch` runs it: `inbox` lists the inputs, `notes` has the model read one, `writing` asks it for
pages, and `compose` turns its answer into files; `draft` does without a model. `filing` writes
them, or sends them to review/.
"""
