# frozen_string_literal: true

require_relative '../../../../bridges/ruby/cachetest_bridge'

FLAW = ARGV[0]

# A shared store with a file for each row, lawful but for the flaw that its argument names.
class Files
  def initialize(space)
    @folder = space.dir
  end

  def get(key, now)
    locked { read(key, now) }
  end

  def set(key, value, expires)
    locked { write(key, value, expires) }
  end

  def add(key, value, expires, now)
    locked { read(key, now).nil?.tap { |free| write(key, value, expires) if free } }
  end

  def delete(key)
    locked { File.unlink(path(key)) }
  rescue Errno::ENOENT
    nil
  end

  def delete_if(key, value)
    locked { (read(key, 0) == value).tap { |holds| File.unlink(path(key)) if holds } }
  end

  private

  def path(key)
    File.join(@folder, key.unpack1('H*'))
  end

  def locked
    File.open(File.join(@folder, 'lock'), 'w') do |file|
      file.flock(File::LOCK_EX) unless FLAW == 'no-lock'
      yield
    end
  end

  def read(key, now)
    expires, value = File.binread(path(key)).unpack('q>a*')
    value if now < expires.to_i
  rescue FLAW == 'hides-errors' ? SystemCallError : Errno::ENOENT
    nil
  end

  def write(key, value, expires)
    draft = FLAW == 'in-place' ? path(key) : "#{path(key)}.new"
    File.binwrite(draft, [expires, value].pack('q>a*'))
    File.rename(draft, path(key))
  end
end

Cachetest.serve(Files, Cachetest::Traits.new(shared: true, durable: true))
