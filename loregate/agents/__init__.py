"""Connecting this machine's agents to a wiki: install, doctor, companion sync and schedules."""
