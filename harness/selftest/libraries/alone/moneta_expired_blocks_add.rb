# frozen_string_literal: true

# Moneta: create refuses a key whose row has expired.

require 'moneta'

cache = Moneta.new(:Memory, expires: true, threadsafe: true)
cache.store('k', 'old', expires: 0.01)
sleep 0.02
exit cache.create('k', 'new') == false # expected true
