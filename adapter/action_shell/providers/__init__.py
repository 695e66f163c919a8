"""The wire formats and SDKs of model providers, and a transcript that belongs to none of them."""
