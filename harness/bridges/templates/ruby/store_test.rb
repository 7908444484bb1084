# frozen_string_literal: true

require 'minitest/autorun'

# ruby store_test.rb
class StoreTest < Minitest::Test
  def test_the_store_keeps_the_contract
    assert system('make', 'check', chdir: __dir__)
  end
end
