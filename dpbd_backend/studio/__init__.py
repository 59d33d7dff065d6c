"""All knowledge of Label Studio: its API, labelling configs, results and queue."""
